/* What mining found, in words that the terminal and the JSON share. The caller frees each. */
#pragma once

#include "analysis/overview.h"
#include "topics/clusters/mining.h"

/* What sets the cluster apart; or, of the only one, how alike its ranks are. */
char *cluster_sentence(const struct mining *mining, const struct cluster *cluster);
/* NULL if nothing in the record singles the cluster out. */
char *cause_sentence(const struct cluster *cluster);
char *influence_sentence(const struct mining *mining, const struct influence *influence);

void describe_mining(const struct mining *mining, struct document *document);
