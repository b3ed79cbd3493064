package memstore

import (
	"reflect"
	"slices"

	"github.com/satchel/satchel/internal/store"
)

// A real database shares no memory with its callers, so everything is copied on the way in and out.

func cloneEntry(entry store.Entry) store.Entry {
	entry.Event = slices.Clone(entry.Event)
	return entry
}

// clone copies all that a value's exported fields reach.
func clone[T any](value T) T {
	detach(reflect.ValueOf(&value).Elem())
	return value
}

// detach replaces whatever a settable value refers to with a copy.
func detach(v reflect.Value) {
	copyOf := func(original reflect.Value) reflect.Value {
		fresh := reflect.New(original.Type()).Elem()
		fresh.Set(original)
		detach(fresh)
		return fresh
	}
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanSet() {
				detach(field)
			}
		}
	case v.IsZero():
	case kind == reflect.Interface:
		v.Set(copyOf(v.Elem()))
	case kind == reflect.Pointer:
		v.Set(copyOf(v.Elem()).Addr())
	case kind == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			detach(v.Index(i))
		}
	case kind == reflect.Map:
		fresh := reflect.MakeMapWithSize(v.Type(), v.Len())
		for entry := v.MapRange(); entry.Next(); {
			fresh.SetMapIndex(entry.Key(), copyOf(entry.Value()))
		}
		v.Set(fresh)
	}
}
