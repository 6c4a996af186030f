package hive

var (
	statisticsShape = named(2, 3).in(1)

	readsStatistics   = []ExceptionType{NoSuchObject, Meta, InvalidInput, InvalidObject}
	setsStatistics    = []ExceptionType{NoSuchObject, InvalidObject, Meta, InvalidInput}
	deletesStatistics = []ExceptionType{NoSuchObject, Meta, InvalidObject, InvalidInput}
)

// Setting statistics also marks them accurate, in the parameters of the table or partition.
var statisticsMethods = []*Method{
	reads("get_table_column_statistics", TopicTable, readsStatistics...).of(aTable).returns(statisticsShape),
	reads("get_table_statistics_req", TopicTable, NoSuchObject, Meta).of(aRequest),
	reads("get_partition_column_statistics", TopicPartitions, readsStatistics...).of(aTable).byName(3).returns(statisticsShape),
	reads("get_partitions_statistics_req", TopicPartitions, NoSuchObject, Meta).of(aRequest).byName(1, 4),
	reads("get_aggr_stats_for", TopicPartitions, NoSuchObject, Meta).of(aRequest).byName(1, 4),

	writes("update_table_column_statistics", TopicTable, setsStatistics...).of(statisticsShape.in(1)),
	writes("update_table_column_statistics_req", TopicTable, setsStatistics...).of(statisticsShape.in(1, 1)),
	writes("update_partition_column_statistics", TopicPartitions, setsStatistics...).of(statisticsShape.in(1)).byName(1, 1, 4),
	writes("update_partition_column_statistics_req", TopicPartitions, setsStatistics...).of(statisticsShape.in(1, 1)).byName(1, 1, 1, 4),
	writes("set_aggr_stats_for", TopicTable, setsStatistics...).of(statisticsShape.in(1, 1)),
	writes("delete_table_column_statistics", TopicTable, deletesStatistics...).of(aTable),
	writes("delete_partition_column_statistics", TopicPartitions, deletesStatistics...).of(aTable).byName(3),
	writes("delete_column_statistics_req", TopicTable, deletesStatistics...).of(aCatalogRequest),
}
