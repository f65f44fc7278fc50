// Each region: where it stops scaling, what that costs, and its model.
'use strict';

/** @param {TableOptions<ScaledRegion>} picking */
function regionTable(picking) {
    const {prediction} = study;
    return table(study.regions, [
        {name: 'Region', value: region => region.name, draw: region => [region.name,
            region.stops_at && badge(`stops scaling at ${region.stops_at}`, 'bad')]},
        {name: `On ${study.sizes[0].label}`, format: seconds, value: region => region.time_s[0]},
        {name: `On ${largest.label}`, format: seconds, value: region => region.time_s[lastColumn]},
        {name: 'Lost', format: seconds, meaning: 'At the largest size, against perfect scaling',
            value: region => region.lost_s},
        {name: 'Model', meaning: `Seconds on p ${study.unit}s`, value: region => region.model.formula,
            draw: ({model}) => [model.formula, model.poor && badge('poor fit', 'warning')]},
        {name: 'Error', format: value => share(value), meaning: 'Of predicting each size from the others',
            value: region => region.model.error},
        prediction != null && {name: `Predicted on ${count(prediction.workers)}`, format: seconds,
            value: region => region.model.predicted_s,
            draw: region => h('span', 'predicted', `~${seconds(region.model.predicted_s)}`)},
    ], {...picking, noun: 'region', sortBy: 3});
}

registerView({
    id: 'regions', title: 'Regions and models', group: 'Scaling', order: 3,
    lacks: () => study.regions.length > 0 ? null : 'No region has any time in these runs.',
    draw: () => listWithDetail(study.regions[0],
        region => card(region.name, modelCaption(region.model), modelChart(region.time_s, region.model)),
        picking => card('Regions', 'Exclusive time, of the mean rank. Pick one to see its model.',
            regionTable(picking))),
});
