package hive

var (
	partitionShape     = named(2, 3).and(statisticsShape.in(12))
	partitionSpecShape = aTable.and(partitionShape.in(5, 1))

	addsPartition = []ExceptionType{InvalidObject, AlreadyExists, Meta}
	exchanges     = []ExceptionType{Meta, NoSuchObject, InvalidObject, InvalidInput}
	marks         = []ExceptionType{Meta, NoSuchObject, UnknownDB, UnknownTable, UnknownPartition, InvalidPartition}
)

var (
	getPartitionsByNames = reads("get_partitions_by_names", TopicPartitions, Meta, NoSuchObject, InvalidObject).of(aTable).byName(3).returnsPartitionsIn()
	getPartitionByName   = reads("get_partition_by_name", TopicPartitions, Meta, NoSuchObject).of(aTable).byName(3).returns(partitionShape)
	getPartitionNames    = reads("get_partition_names", TopicPartitions, NoSuchObject, Meta).of(aTable)
)

var partitionMethods = []*Method{
	getPartitionByName, getPartitionsByNames, getPartitionNames,
	reads("get_partition", TopicPartitions, Meta, NoSuchObject).of(aTable).byValues(3).returns(partitionShape),
	reads("get_partition_with_auth", TopicPartitions, Meta, NoSuchObject).of(aTable).byValues(3).returns(partitionShape),
	reads("get_partition_req", TopicPartitions, Meta, NoSuchObject).of(aCatalogRequest).byValues(1, 4).returns(partitionShape.in(1)),

	reads("fetch_partition_names_req", TopicPartitions, NoSuchObject, Meta).of(aCatalogRequest),
	reads("get_partition_names_ps", TopicPartitions, Meta, NoSuchObject).of(aTable),
	reads("get_partition_names_ps_req", TopicPartitions, Meta, NoSuchObject).of(aCatalogRequest),
	reads("get_partition_names_req", TopicPartitions, Meta, NoSuchObject).of(aRequest),
	reads("get_partition_values", TopicPartitions, Meta, NoSuchObject).of(aRequest),
	reads("get_num_partitions_by_filter", TopicPartitions, Meta, NoSuchObject).of(aTable),

	reads("get_partitions", TopicPartitions, NoSuchObject, Meta).of(aTable).returnsPartitionsIn(),
	reads("get_partitions_req", TopicPartitions, NoSuchObject, Meta).of(aCatalogRequest).returnsPartitionsIn(1),
	reads("get_partitions_with_auth", TopicPartitions, NoSuchObject, Meta).of(aTable).returnsPartitionsIn(),
	reads("get_partitions_ps", TopicPartitions, Meta, NoSuchObject).of(aTable).returnsPartitionsIn(),
	reads("get_partitions_ps_with_auth", TopicPartitions, NoSuchObject, Meta).of(aTable).returnsPartitionsIn(),
	reads("get_partitions_ps_with_auth_req", TopicPartitions, Meta, NoSuchObject).of(aCatalogRequest).returnsPartitionsIn(1),
	reads("get_partitions_by_filter", TopicPartitions, Meta, NoSuchObject).of(aTable).returnsPartitionsIn(),
	reads("get_partitions_by_filter_req", TopicPartitions, Meta, NoSuchObject).of(aCatalogRequest).returnsPartitionsIn(),
	reads("get_partitions_by_expr", TopicPartitions, Meta, NoSuchObject).of(aRequest).returnsPartitionsIn(1),
	reads("get_partitions_by_names_req", TopicPartitions, Meta, NoSuchObject, InvalidObject).of(aRequest).byName(1, 3).returnsPartitionsIn(1),
	reads("get_partitions_pspec", TopicPartitions, NoSuchObject, Meta).of(aTable).returns(partitionSpecShape),
	reads("get_part_specs_by_filter", TopicPartitions, Meta, NoSuchObject).of(aTable).returns(partitionSpecShape),
	reads("get_partitions_spec_by_expr", TopicPartitions, Meta, NoSuchObject).of(aRequest).returns(partitionSpecShape.in(1)),
	reads("get_partitions_with_specs", TopicPartitions, Meta).of(aCatalogRequest).returns(partitionSpecShape.in(1)),

	writes("add_partition", TopicPartitions, addsPartition...).of(partitionShape.in(1)).byValues(1, 1).returns(partitionShape),
	writes("add_partition_with_environment_context", TopicPartitions, addsPartition...).
		of(partitionShape.in(1)).byValues(1, 1).returns(partitionShape),
	writes("add_partitions", TopicPartitions, addsPartition...).of(partitionShape.in(1)).byValues(1, 1),
	writes("add_partitions_req", TopicPartitions, addsPartition...).of(aRequest, partitionShape.in(1, 3)).byValues(1, 3, 1).returnsPartitionsIn(1),
	writes("add_partitions_pspec", TopicPartitions, addsPartition...).of(partitionSpecShape.in(1)),
	writes("append_partition", TopicPartitions, addsPartition...).of(aTable).byValues(3).returns(partitionShape),
	writes("append_partition_with_environment_context", TopicPartitions, addsPartition...).of(aTable).byValues(3).returns(partitionShape),
	writes("append_partition_by_name", TopicPartitions, addsPartition...).of(aTable).byName(3).returns(partitionShape),
	writes("append_partition_by_name_with_environment_context", TopicPartitions, addsPartition...).of(aTable).byName(3).returns(partitionShape),
	writes("append_partition_req", TopicPartitions, addsPartition...).of(aCatalogRequest).byName(1, 4).byValues(1, 5).returns(partitionShape),

	writes("alter_partition", TopicPartitions, InvalidOperation, Meta).of(aTable, partitionShape.in(3)).byValues(3, 1),
	writes("alter_partition_with_environment_context", TopicPartitions, InvalidOperation, Meta).of(aTable, partitionShape.in(3)).byValues(3, 1),
	writes("alter_partitions", TopicPartitions, InvalidOperation, Meta).of(aTable, partitionShape.in(3)).byValues(3, 1),
	writes("alter_partitions_with_environment_context", TopicPartitions, InvalidOperation, Meta).of(aTable, partitionShape.in(3)).byValues(3, 1),
	writes("alter_partitions_req", TopicPartitions, InvalidOperation, Meta).of(aCatalogRequest, partitionShape.in(1, 4)).byValues(1, 4, 1),
	writes("rename_partition", TopicPartitions, InvalidOperation, Meta).of(aTable, partitionShape.in(4)).byValues(3).byValues(4, 1),
	writes("rename_partition_req", TopicPartitions, InvalidOperation, Meta).
		of(aCatalogRequest, partitionShape.in(1, 5)).byValues(1, 4).byValues(1, 5, 1),
	writes("exchange_partition", TopicPartitions, exchanges...).of(named(2, 3), named(4, 5)).returns(partitionShape),
	writes("exchange_partitions", TopicPartitions, exchanges...).of(named(2, 3), named(4, 5)).returnsPartitionsIn(),

	writes("drop_partition", TopicPartitions, NoSuchObject, Meta).of(aTable).byValues(3),
	writes("drop_partition_with_environment_context", TopicPartitions, NoSuchObject, Meta).of(aTable).byValues(3),
	writes("drop_partition_by_name", TopicPartitions, NoSuchObject, Meta).of(aTable).byName(3),
	writes("drop_partition_by_name_with_environment_context", TopicPartitions, NoSuchObject, Meta).of(aTable).byName(3),
	writes("drop_partition_req", TopicPartitions, NoSuchObject, Meta).of(aCatalogRequest).byName(1, 4).byValues(1, 5),
	writes("drop_partitions_req", TopicPartitions, NoSuchObject, Meta).of(aRequest).byName(1, 3, 1).returnsPartitionsIn(1),

	reads("isPartitionMarkedForEvent", TopicNone, marks...).of(aTable),
	writes("markPartitionForEvent", TopicNone, marks...).of(aTable),
	reads("partition_name_has_valid_characters", TopicNone, Meta),
	reads("partition_name_to_spec", TopicNone, Meta),
	reads("partition_name_to_vals", TopicNone, Meta),
}
