static void NAME(void)
{
}

void (*entry)(void) = NAME;
