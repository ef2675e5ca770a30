package model

import (
	"fmt"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

func TestAStaleSettingNeverBringsADroppedTagBack(t *testing.T) {
	tagged := ptr.Map(map[string]string{"cost": "a"})
	claims := Claims(nil).ForTags(map[string]string{"cost": "a"}, tagged).ForTags(nil, tagged)
	claims.Release(MergeTags(nil, tagged, claims).Removed)
	for range 3 {
		claims = claims.ForTags(nil, nil)
	}
	if merge := MergeTags(nil, tagged, claims.ForTags(nil, tagged)); len(merge.Tags) > 0 {
		t.Errorf("a write from a stale list has %v", merge.Tags)
	}
}

func TestWhenAClaimOnAScaleSetEnds(t *testing.T) {
	// In a story, "+" is a list that has the dropped tag, "-" one that lacks it, and "r" an accepted removal.
	for _, c := range []struct {
		story, etag string
		stillOurs   bool
	}{
		{"-", "new", true},
		{"+-", "new", true},
		{"-+-", "new", true},
		{"--", "new", false},
		{"+r-", "new", false},
		{"---", "at the write", true},
		{"+r---", "", true},
	} {
		s := plainSpec()
		s.Tags = map[string]string{"cost": "a"}
		claims, with := Claims(nil).ForScaleSet(s, nil, ""), s.Create(1, "")
		s.Tags = nil
		without := s.Create(1, "")
		with.Etag, without.Etag = &c.etag, &c.etag
		for _, event := range c.story + "+" {
			switch event {
			case '+':
				claims = claims.ForScaleSet(s, &with, "at the write")
			case '-':
				claims = claims.ForScaleSet(s, &without, "at the write")
			default:
				claims.Release([]Key{tagKey("cost")})
			}
		}
		if _, kept := MergeTags(nil, with.Tags, claims).Tags["cost"]; kept == c.stillOurs {
			t.Errorf("%s with the etag %q: the claims are %v", c.story, c.etag, claims)
		}
	}
}

func TestClaimsStayBounded(t *testing.T) {
	var claims Claims
	for i := range 1000 {
		claims = claims.ForTags(map[string]string{fmt.Sprintf("tag-%08d", i): ""}, nil)
	}
	if len(claims) > 1+maxUnseenBytes/len("tag:tag-00000000") {
		t.Errorf("%d claims", len(claims))
	}
}
