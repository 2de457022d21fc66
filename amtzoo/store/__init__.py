"""Model folders: their config, their card, and how a name leads to one."""
