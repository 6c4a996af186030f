package catalog

import "slices"

// Page selects a part of a listing. The zero Page selects all of it.
type Page struct {
	After string // the Next of the previous page
	Size  int    // 0 for no limit
}

// Listing is one page of names, in byte order.
type Listing struct {
	Names []string
	Next  string // empty on the last page
}

// Cut returns the part of sorted that p selects. A store that can seek passes
// only the names beyond After, and one more of them than Size.
func (p Page) Cut(sorted []string) Listing {
	start, found := slices.BinarySearch(sorted, p.After)
	if found {
		start++
	}
	rest := sorted[start:]
	if p.Size == 0 || len(rest) <= p.Size {
		return Listing{Names: rest}
	}
	return Listing{Names: rest[:p.Size], Next: rest[p.Size-1]}
}
