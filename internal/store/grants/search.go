package grants

var search = Matrix{}
