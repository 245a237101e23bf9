package airspacedb

import (
	"context"
	"time"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/track"
	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/store"
)

const selectTracksThatCount = `
	SELECT track FROM (
		SELECT latest.* FROM generate_series(0, $4::int8 - 1) AS bands (wanted), LATERAL (
			SELECT flown_at, id, track FROM tracks WHERE tenant = $1 AND project = $2 AND class = $3 AND band = wanted
			ORDER BY flown_at DESC, id DESC LIMIT $5) latest
		UNION (
			SELECT flown_at, id, track FROM tracks WHERE tenant = $1 AND project = $2 AND class = $3 AND fell_short
			ORDER BY flown_at DESC, id DESC LIMIT $5)
	) counted ORDER BY flown_at DESC, id DESC`

func (r reader) Track(ctx context.Context, tenant, project, id string) (*track.Track, error) {
	return store.Optional(store.One(ctx, r.q, store.RowToJSON[track.Track],
		`SELECT track FROM tracks WHERE tenant = $1 AND project = $2 AND id = $3`, tenant, project, id))
}

func (r reader) Tracks(ctx context.Context, tenant, project, class string, after *track.Track, limit int) ([]track.Track, bool, error) {
	if after == nil {
		after = &track.Track{FlownAt: time.Date(10_001, 1, 1, 0, 0, 0, 0, time.UTC)}
	}
	return store.Page(ctx, r.q, limit, store.RowToJSON[track.Track], `
		SELECT track FROM tracks WHERE tenant = $1 AND project = $2 AND $3 IN ('', class) AND (flown_at, id) < ($4, $5)
		ORDER BY flown_at DESC, id DESC LIMIT $6`, tenant, project, class, after.FlownAt, after.ID, limit)
}

func (r reader) TracksThatCount(ctx context.Context, tenant, project, class string) ([]track.Track, error) {
	return store.All(ctx, r.q, store.RowToJSON[track.Track], selectTracksThatCount, tenant, project, class, track.Bands, track.Kept)
}

func (r reader) Lessons(ctx context.Context, tenant, project string, page airspace.Page) ([]track.Lesson, bool, error) {
	return store.Page(ctx, r.q, page.Limit, store.RowToJSON[track.Lesson],
		`SELECT lesson FROM lessons WHERE tenant = $1 AND project = $2 AND class > $3 ORDER BY class LIMIT $4`,
		tenant, project, page.Cursor, page.Limit)
}

func (w writer) PutTrack(t track.Track, e event.Event) error {
	text, err := store.JSONText(t)
	if err != nil {
		return err
	}
	var band *int
	if t.Ignored == "" {
		band = new(t.Band())
	}
	w.Write(`DELETE FROM tracks WHERE tenant = $1 AND project = $2 AND id = $3`, e.Tenant, e.Project, t.ID)
	w.Write(`INSERT INTO tracks (tenant, project, id, class, flown_at, band, fell_short, track) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		e.Tenant, e.Project, t.ID, t.Class, t.FlownAt, band, t.FellShort(), text)
	return w.Append(e)
}

func (w writer) DeleteTrack(id string, e event.Event) error {
	w.Write(`DELETE FROM tracks WHERE tenant = $1 AND project = $2 AND id = $3`, e.Tenant, e.Project, id)
	return w.Append(e)
}

func (w writer) PutLesson(tenant, project string, lesson track.Lesson) error {
	if lesson.Airspeed == nil && lesson.Timing == nil {
		w.Write(`DELETE FROM lessons WHERE tenant = $1 AND project = $2 AND class = $3`, tenant, project, lesson.Class)
		return nil
	}
	text, err := store.JSONText(lesson)
	w.Write(`INSERT INTO lessons (tenant, project, class, lesson) VALUES ($1, $2, $3, $4)
		ON CONFLICT (tenant, project, class) DO UPDATE SET lesson = excluded.lesson`, tenant, project, lesson.Class, text)
	return err
}
