package lang

import "testing"

func TestDenoise(t *testing.T) {
	for given, want := range map[string]string{
		`74.11999999999995`: `74.12`, `-113.71000000000004`: `-113.71`, `0.30000000000000004`: `0.3`, `5.684341886080802e-14`: `0`,
		`"owes 9.999999999999998 now"`: `"owes 10.0 now"`,
		// None of these is noise.
		`74.119`: `74.119`, `0.3333333333333333`: `0.3333333333333333`, `74.1200001`: `74.1200001`, `10000000099999999`: `10000000099999999`,
	} {
		if got := Denoise(parse(given)); !got.Equal(parse(want)) {
			t.Errorf("%s became %s, want %s", given, got, want)
		}
	}
}
