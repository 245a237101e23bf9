package schema

var UnderLease = underLease
