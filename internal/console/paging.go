package console

import "strconv"

const rowsPerPage = 50

// pager leads through a list. From, To and Total are 0 for one that the API pages by cursor.
type pager struct {
	From, To, Total       int
	First, Previous, Next string
}

// paginate cuts out the page that the visit asks for, or the nearest that exists.
func paginate[T any](v *visit, parameter string, items []T, size int) list[T] {
	pages := max(1, (len(items)+size-1)/size)
	number, _ := strconv.Atoi(v.query.Get(parameter))
	number = min(max(number, 1), pages)
	start, end := (number-1)*size, min(number*size, len(items))
	p := pager{From: start + 1, To: end, Total: len(items)}
	if number > 1 {
		p.Previous = v.link(parameter, number-1)
	}
	if number < pages {
		p.Next = v.link(parameter, number+1)
	}
	return list[T]{items[start:end], p}
}

func (v *visit) cursorPager(next string) pager {
	var p pager
	if v.query.Get("cursor") != "" {
		p.First = v.link()
	}
	if next != "" {
		p.Next = v.link("cursor", next)
	}
	return p
}

// list is one page of a longer list.
type list[T any] struct {
	Items []T
	Pager pager
}

func pageOf[T any](v *visit, parameter string, items []T) list[T] {
	return paginate(v, parameter, items, rowsPerPage)
}
