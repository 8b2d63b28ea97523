// Package diskcache keeps compiled code between processes.
//
// Entries are written atomically and carry a checksum, so a racing process, a kill or a full disk
// costs at most a compile. The entries are code, so a folder that others can write to is not used.
package diskcache

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/natefinch/atomic"
)

// trimFraction of the limit may be written between two looks at the folder's size.
const trimFraction = 16

// ownFile matches entries, and the temporary files that a killed writer leaves behind.
var ownFile = regexp.MustCompile(`^[0-9a-f]{64}\.kernel[0-9]*$`)

// Key names an entry.
type Key [sha256.Size]byte

func (k Key) file() string { return hex.EncodeToString(k[:]) + ".kernel" }

// checksum also covers the key, so that an entry is good only under its own name.
func (k Key) checksum(data []byte) []byte {
	hash := sha256.New()
	hash.Write(k[:])
	hash.Write(data)
	return hash.Sum(nil)
}

// Cache is a folder of entries, from which the least recently used are dropped.
type Cache struct {
	dir   string
	limit int64

	mu sync.Mutex
	// credit is the bytes that may be written before the next trim.
	credit int64
}

// New returns the cache in dir, which holds about limit bytes. Without a dir or a limit it holds nothing.
func New(dir string, limit int64) *Cache { return &Cache{dir: dir, limit: limit} }

// open checks the folder that it has opened, so that nobody can swap it afterwards.
func (c *Cache) open() (*os.Root, error) {
	root, err := os.OpenRoot(c.dir)
	if err != nil {
		return nil, err
	}
	info, err := root.Stat(".")
	if err == nil && !private(info) {
		err = fmt.Errorf("the cache folder %s is not used, since other users can write to it", c.dir)
	}
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return root, nil
}

// within calls f with the opened folder.
func (c *Cache) within(f func(*os.Root) error) error {
	root, err := c.open()
	if err != nil {
		return err
	}
	return errors.Join(f(root), root.Close())
}

// Get returns an entry that is present and whole.
func (c *Cache) Get(key Key) (data []byte, ok bool) {
	if c.limit == 0 {
		return nil, false
	}
	_ = c.within(func(root *os.Root) error { // Any failure is a miss.
		if info, err := root.Stat(key.file()); err != nil || !private(info) {
			return err
		}
		content, err := root.ReadFile(key.file())
		if err != nil || len(content) < sha256.Size {
			return err
		}
		data = content[sha256.Size:]
		ok = bytes.Equal(content[:sha256.Size], key.checksum(data))
		return root.Chtimes(key.file(), time.Time{}, time.Now())
	})
	return data, ok
}

// Put stores an entry.
func (c *Cache) Put(key Key, data []byte) error {
	content := append(key.checksum(data), data...)
	if int64(len(content)) > c.limit {
		return nil
	}
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	return c.within(func(root *os.Root) error {
		if info, err := root.Stat(key.file()); err == nil && !private(info) {
			_ = root.Remove(key.file()) // It would pass its permissions on.
		}
		err := atomic.WriteFile(filepath.Join(c.dir, key.file()), bytes.NewReader(content))

		c.mu.Lock()
		defer c.mu.Unlock()
		if c.credit -= int64(len(content)); c.credit < 0 {
			c.credit = c.limit / trimFraction
			err = errors.Join(err, trim(root, c.limit-c.credit))
		}
		return err
	})
}

// Usage returns the number of entries and their bytes, or why the folder cannot be used.
func (c *Cache) Usage() (entries int, size int64, err error) {
	err = c.within(func(root *os.Root) error {
		files, total, err := list(root)
		entries, size = len(files), total
		return err
	})
	return entries, size, unlessMissing(err)
}

// Clear removes every entry.
func (c *Cache) Clear() error {
	return unlessMissing(c.within(func(root *os.Root) error { return trim(root, -1) }))
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func list(root *os.Root) (files []fs.FileInfo, size int64, err error) {
	entries, err := fs.ReadDir(root.FS(), ".")
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && ownFile.MatchString(entry.Name()) {
			files, size = append(files, info), size+info.Size()
		}
	}
	return files, size, err
}

// trim removes the oldest files until the rest fit in limit.
func trim(root *os.Root, limit int64) error {
	files, size, err := list(root)
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, file := range files {
		if size <= limit {
			break
		}
		size -= file.Size()
		err = errors.Join(err, unlessMissing(root.Remove(file.Name())))
	}
	return err
}
