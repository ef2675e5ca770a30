package bootstrap

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
)

// buildRaw is [Build] for a system that reads the custom data itself, such as Talos.
func buildRaw(c Config) (CustomData, error) {
	if err := errors.Join(CheckLabels(c.Labels), CheckTaints(c.Taints)); err != nil {
		return CustomData{}, err
	}
	data, err := c.Payload.decode()
	switch r := newRegistration(c); {
	case err != nil:
		return CustomData{}, err
	case !r.isEmpty():
		return CustomData{}, errors.Join(r.rejectDelivery(
			"raw_bootstrap adds nothing to the bootstrap data; set them in the bootstrap config")...)
	case len(bytes.Trim(data, whiteSpace+byteOrder)) == 0:
		return CustomData{}, errEmptyPayload
	case len(data) > MaxSize:
		return CustomData{}, fmt.Errorf("%w: it has %d bytes and Azure takes %d; make the bootstrap data smaller", ErrTooLarge, len(data), MaxSize)
	}
	return CustomData{data: new(string(data)), digest: sha256.Sum256(data), recognized: true}, nil
}
