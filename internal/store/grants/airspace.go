package grants

var airspace = Matrix{}
