package cockroach

var UnderLease = underLease
