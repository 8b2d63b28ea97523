//go:build !unix

package diskcache

import "io/fs"

// private leaves the matter to the access list of the user's cache folder, which a mode does not show.
func private(fs.FileInfo) bool { return true }
