package grants

var sockets = Matrix{
	"sockets": {Runtime: readWrite, Feed: "SELECT, UPDATE, DELETE"},
}
