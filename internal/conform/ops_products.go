package conform

var productOps = map[string]adapter{}
