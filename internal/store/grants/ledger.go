package grants

var ledger = Matrix{}
