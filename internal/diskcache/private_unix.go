//go:build unix

package diskcache

import (
	"io/fs"
	"os"
	"syscall"
)

// private reports whether only this user, and root, can change a file.
func private(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && (int(stat.Uid) == os.Geteuid() || stat.Uid == 0) && info.Mode().Perm()&0o022 == 0
}
