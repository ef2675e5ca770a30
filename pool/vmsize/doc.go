// Package vmsize tells what a region's VM sizes can do, and how many more
// instances fit a subscription's quota.
//
// List the sizes with armcompute's ResourceSKUsClient.NewListPager, filtered by
// "location eq '<region>'", and give each page to a [SizesReader]. List the
// quota with UsageClient.NewListPager, and give each page to a [QuotaReader].
// Both take the SDK's pages or Azure's raw JSON, which is far cheaper.
//
// The resulting [Sizes] and [Quota] never change, so any number of pools and
// goroutines can share them. Their zero values mean "not given", and answer
// every question with "unknown". Names match in any letter case, and no lookup
// allocates.
//
// An entry that cannot be read is skipped and reported, and the rest of its
// list still counts. Both lists may be stale, so treat their answers as advice.
package vmsize
