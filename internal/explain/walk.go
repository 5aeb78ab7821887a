package explain

import (
	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/wire"
)

// LargestPage is the most items that the service puts in a page.
const LargestPage = 1000

// Pages reads one page of a list.
type Pages[T any] func(client.ListQuery) (*wire.Page[T], error)

// Walk visits up to query.Limit items over all the pages, and reports whether there are more.
func Walk[T any](query client.ListQuery, fetch Pages[T], visit func(T) error) (more bool, err error) {
	for left := query.Limit; ; {
		query.Limit = min(left, LargestPage)
		page, err := fetch(query)
		if err != nil {
			return false, err
		}
		for _, item := range page.Items {
			if err := visit(item); err != nil {
				return false, err
			}
		}
		if left -= len(page.Items); left <= 0 || page.Next == "" {
			return page.Next != "", nil
		}
		query.Cursor = page.Next
	}
}
