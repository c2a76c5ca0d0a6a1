package person

import (
	"slices"
	"sync"
)

// maxOpenSearches bounds the searches that were left unfinished. One that is forgotten is only audited again.
const maxOpenSearches = 256

// nextPage is the request that goes on with a search which the audit log has already.
type nextPage struct {
	by, value, cursor string
	reveal            bool
}

// openSearches tells such a request from a new question with a made-up cursor.
type openSearches struct {
	mu    sync.Mutex
	pages []nextPage
}

func (o *openSearches) expect(page nextPage) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.pages = append(o.pages[max(0, len(o.pages)-maxOpenSearches+1):], page)
}

// take reports whether a page was expected, and expects it no more.
func (o *openSearches) take(page nextPage) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	at := slices.Index(o.pages, page)
	if at >= 0 {
		o.pages = slices.Delete(o.pages, at, at+1)
	}
	return at >= 0
}
