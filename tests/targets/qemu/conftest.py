from support.cards import private_ledger  # noqa: F401
