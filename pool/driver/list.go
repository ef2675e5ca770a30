package driver

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/quote"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// A page of 1,000 instances has under 10 MiB, and a scale set has no more instances
// than that, so no real list comes near these.
const (
	maxPageBytes = 64 << 20
	maxListBytes = 256 << 20
	maxPages     = 2000
)

// maxIdlePageBytes has room for a page of 1,000 instances.
const maxIdlePageBytes = 16 << 20

// takeBuffer returns a buffer for pages, which release hands to the next caller.
func (c *client) takeBuffer() (page *bytes.Buffer, release func()) {
	page = cmp.Or(c.idlePage.Swap(nil), new(bytes.Buffer))
	return page, func() {
		if page.Cap() <= maxIdlePageBytes {
			c.idlePage.Store(page)
		}
	}
}

// list gives each page of a list to add, which returns the link to the next. The
// next page overwrites the bytes, so add must not keep them.
func (c *client) list(ctx context.Context, target string, add func(page []byte) (nextLink string, err error)) error {
	page, release := c.takeBuffer()
	defer release()
	var followed []string
	for total := 0; ; {
		if err := c.getPage(ctx, target, page); err != nil {
			return err
		}
		if total += page.Len(); total > maxListBytes {
			return untrusted("the list is over %d MiB", maxListBytes>>20)
		}
		next, err := add(page.Bytes())
		if err != nil || next == "" {
			return err
		}
		// Azure can leave a space in a link's query, and net/http would send it unescaped.
		next = strings.ReplaceAll(next, " ", "%20")
		switch err := c.checkLink(next); {
		case err != nil:
			return err
		case slices.Contains(followed, next):
			return untrusted("the next link leads back to an earlier page")
		case len(followed)+1 >= maxPages:
			return untrusted("the list has more than %d pages", maxPages)
		}
		target, followed = next, append(followed, next)
	}
}

func (c *client) getPage(ctx context.Context, target string, page *bytes.Buffer) error {
	r := request{method: http.MethodGet, target: target}
	return c.do(ctx, r, func(resp *http.Response) error {
		if resp.StatusCode != http.StatusOK {
			return untrusted("the status is %d, and a page has 200", resp.StatusCode)
		}
		page.Reset()
		if resp.ContentLength <= maxPageBytes {
			page.Grow(int(max(resp.ContentLength, 0)) + bytes.MinRead)
			if _, err := page.ReadFrom(io.LimitReader(resp.Body, maxPageBytes+1)); err != nil {
				return untrusted("the page is cut short: %w", err)
			}
		}
		switch start := bytes.TrimLeft(page.Bytes(), " \t\r\n\uFEFF"); {
		case max(resp.ContentLength, int64(page.Len())) > maxPageBytes:
			return untrusted("the page is over %d MiB", maxPageBytes>>20)
		case len(start) == 0:
			return untrusted("the page is empty")
		case start[0] != '{': // The readers take a bare array too, but Azure never sends one.
			return untrusted("the page is not a JSON object")
		}
		return nil
	})
}

// checkLink decides whether the token may go to a next link.
func (c *client) checkLink(link string) error {
	u, err := url.Parse(link)
	switch {
	case err != nil || !u.IsAbs() || u.User != nil:
		return untrusted("the next link is not a plain, whole URL")
	case originOf(u) != c.origin:
		return untrusted("the next link leads to %s, and not to %s", quote.Text(u.Scheme+"://"+u.Host), c.endpoint)
	}
	return nil
}

// untrusted is the error for a list that must not be taken for the truth.
func untrusted(format string, args ...any) error {
	return fmt.Errorf("%w: %w", pool.ErrObserved, fmt.Errorf(format, args...))
}
