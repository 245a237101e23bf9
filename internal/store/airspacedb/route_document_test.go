package airspacedb

import (
	"reflect"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

func TestAFormat1RouteOfVolumesHasThemAsFiledAndAsBooked(t *testing.T) {
	var document routeDocument
	err := wire.Unmarshal([]byte(`{"route": {"route_id": "r", "idempotent_replay": false, "volumes": [{"time_start": {"format": "RFC3339"}}]}}`), &document)
	if record := document.record(); err != nil || len(record.Volumes) != 1 || !reflect.DeepEqual(record.FiledVolumes, record.Volumes) {
		t.Errorf("got %+v, %v", record, err)
	}
}

// A field that is added to the record and forgotten in the document would be lost at the next read.
func TestEveryFieldOfARecordIsStored(t *testing.T) {
	for field := range reflect.TypeFor[airspace.RouteRecord]().Fields() {
		var record airspace.RouteRecord
		makeNonZero(reflect.ValueOf(&record).Elem().FieldByIndex(field.Index))
		if reflect.ValueOf(record).IsZero() || !reflect.DeepEqual(documentOf(record).record(), record) {
			t.Errorf("%s does not come back", field.Name)
		}
	}
}

func makeNonZero(v reflect.Value) {
	switch {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(1, 0)))
	case v.Kind() == reflect.Struct:
		makeNonZero(v.Field(0))
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	}
}
