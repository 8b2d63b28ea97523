package conform

var linalgOps = map[string]adapter{}
