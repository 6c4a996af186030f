package iceberg

import "strings"

// The updates to a table that stand alone.

type assignUUID struct {
	UUID string `json:"uuid" jsondec:"required"`
}

func (u *assignUUID) applyToTable(b *tableBuilder) error {
	switch {
	case strings.EqualFold(u.UUID, b.next.uuid):
		return nil
	case !b.creates && b.next.uuid != "":
		return invalid("Cannot reassign uuid")
	case !isUUID(u.UUID):
		return invalid("uuid: %.64q is not a UUID", u.UUID)
	}
	b.next.uuid, b.changed = u.UUID, true
	return nil
}

type upgradeFormatVersion struct {
	Format int32 `json:"format-version" jsondec:"required"`
}

func (u *upgradeFormatVersion) applyToTable(b *tableBuilder) error {
	if err := checkTableFormat(u.Format); err != nil || u.Format == b.next.format {
		return err
	}
	if u.Format < b.next.format {
		return invalid("Cannot downgrade v%d table to v%d", b.next.format, u.Format)
	}
	b.next.format, b.changed = u.Format, true
	return nil
}

type setLocation struct {
	Location string `json:"location" jsondec:"required"`
}

func (u *setLocation) applyToTable(b *tableBuilder) error {
	if u.Location != b.next.location {
		b.next.location, b.changed = u.Location, true
	}
	return nil
}

type setProperties struct {
	Updates map[string]string `json:"updates" jsondec:"required"`
}

func (u *setProperties) applyToTable(b *tableBuilder) error {
	b.properties.set(u.Updates)
	return nil
}

type removeProperties struct {
	Removals []string `json:"removals" jsondec:"required"`
}

func (u *removeProperties) applyToTable(b *tableBuilder) error {
	b.properties.remove(u.Removals)
	return nil
}

type setStatistics struct {
	File *statisticsFile `json:"statistics" jsondec:"required"`
}

func (u *setStatistics) applyToTable(b *tableBuilder) error {
	b.statistics.put(u.File.entry())
	return nil
}

type removeStatistics struct {
	SnapshotID int64 `json:"snapshot-id" jsondec:"required"`
}

func (u *removeStatistics) applyToTable(b *tableBuilder) error {
	b.statistics.remove(u.SnapshotID)
	return nil
}

type setPartitionStatistics struct {
	File *partitionStatisticsFile `json:"partition-statistics" jsondec:"required"`
}

func (u *setPartitionStatistics) applyToTable(b *tableBuilder) error {
	b.partitionStatistics.put(u.File.entry())
	return nil
}

type removePartitionStatistics struct {
	SnapshotID int64 `json:"snapshot-id" jsondec:"required"`
}

func (u *removePartitionStatistics) applyToTable(b *tableBuilder) error {
	b.partitionStatistics.remove(u.SnapshotID)
	return nil
}

type addEncryptionKey struct {
	Key *encryptionKey `json:"encryption-key" jsondec:"required"`
}

func (u *addEncryptionKey) applyToTable(b *tableBuilder) error {
	if !b.keys.has(u.Key.ID) {
		b.keys.put(u.Key.entry())
	}
	return nil
}

type removeEncryptionKey struct {
	ID string `json:"key-id" jsondec:"required"`
}

func (u *removeEncryptionKey) applyToTable(b *tableBuilder) error {
	b.keys.remove(u.ID)
	return nil
}
