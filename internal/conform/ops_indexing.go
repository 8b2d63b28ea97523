package conform

var indexingOps = map[string]adapter{}
