package memory

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestEveryRequestFieldAppliesToSomeAction(t *testing.T) {
	for request, fieldsOf := range map[reflect.Type]map[string]string{
		reflect.TypeFor[RecallRequest](): recallFields, reflect.TypeFor[RememberRequest](): rememberFields,
	} {
		taken := strings.Fields("action scope limit idempotency_key actor " + strings.Join(slices.Collect(maps.Values(fieldsOf)), " "))
		for _, field := range reflect.VisibleFields(request) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && !slices.Contains(taken, name) {
				t.Errorf("every action of %s refuses %s", request.Name(), name)
			}
		}
	}
}
