package grants

var claims = Matrix{}
