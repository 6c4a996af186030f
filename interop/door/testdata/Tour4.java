import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.hadoop.hive.common.TableName;
import org.apache.hadoop.hive.metastore.PartitionDropOptions;
import org.apache.hadoop.hive.metastore.api.*;

/** The tour, with the calls that only Hive 4's client has. */
public class Tour4 extends Tour {
  public static void main(String[] args) throws Exception {
    new Tour4().take(args);
  }

  @Override
  void removal() {
    listings();
    partitionRequests();
    tableRequests();
    super.removal();
  }

  void listings() {
    read("database objects", "[DB a tour 2]", () -> {
      var request = new GetDatabaseObjectsRequest();
      request.setPattern(db + "*");
      return each(client.get_databases_req(request).getDatabases());
    });
    write("create a function to list", () -> client.createFunction(function("Third")));
    var functions = new GetFunctionsRequest(db);
    read("function names", "[f]", () -> client.getFunctionsRequest(functions).getFunction_names());
    functions.setReturnNames(false);
    read("function objects", "[DB.f Third]", () -> each(client.getFunctionsRequest(functions).getFunctions()));
    read("tables by a regular expression", "[p, q]", () -> sorted(client.getTables(db, "P.*|q")));
    read("tables by a pattern that none has", "[]", () -> client.getTables(db, "x*"));
  }

  void partitionRequests() {
    String first = "[DB.p[1, a]]";
    read("partition by request", "DB.p[1, a]",
        () -> show(client.getPartitionRequest(new GetPartitionRequest(db, "p", list("1", "a"))).getPartition()));
    read("partitions by request", "3", () -> client.getPartitionsRequest(new PartitionsRequest(db, "p")).getPartitionsSize());
    read("partition names by request", "[day=1/kind=a]", () -> {
      var request = new GetPartitionNamesPsRequest(db, "p");
      request.setPartValues(list("1"));
      return client.listPartitionNamesRequest(request).getNames();
    });
    read("partitions for a user by request", first, () -> {
      var request = new GetPartitionsPsWithAuthRequest(db, "p");
      request.setPartNames(list("day=1/kind=a"));
      return each(client.listPartitionsWithAuthInfoRequest(request).getPartitions());
    });
    read("partitions by names, by request", first, () -> {
      var request = new GetPartitionsByNamesRequest(db, "p");
      request.setNames(list("day=1/kind=a"));
      return each(client.getPartitionsByNames(request).getPartitions());
    });

    Callable<Object> statistics = () -> client.getPartitionColumnStatistics(db, "p", list("day=2/kind=a"), list("id"), "hive").keySet();
    read("statistics that remain", "[day=2/kind=a]", statistics);
    write("delete all partitions' statistics", () -> {
      var request = new DeleteColumnStatisticsRequest(db, "p");
      request.setEngine("hive");
      client.deleteColumnStatistics(request);
    });
    read("no statistics remain", "[]", statistics);
    write("delete statistics that are gone", () -> client.deleteTableColumnStatistics(db, "u", "id", "hive"));

    write("drop partitions by names", () -> client.dropPartitions(
        new TableName("hive", db, "p"), RequestPartsSpec.names(list("day=3/kind=b")), new PartitionDropOptions(), null));
    read("partitions that remain", "[day=1/kind=a, day=2/kind=a]", this::partitionNames);
    if (!server.startsWith("2.")) { // Hive 2 leaves truncating to its clients.
      write("truncate", () -> client.truncateTable(db, "p", list("day=1/kind=a")));
    }
  }

  void tableRequests() {
    read("fields by request", "[id, name]", () -> each(client.getFieldsRequest(new GetFieldsRequest(db, "q")).getFields()));
    read("schema by request", "[id, name, day, kind]", () -> each(client.getSchemaRequest(new GetSchemaRequest(db, "q")).getFields()));
    read("dry run", "DB.w [id, name] 1", () -> show(client.getTranslateTableDryrun(table("w"))));
    write("create table with a key", () -> client.createTableWithConstraints(
        table("w"), list(new SQLPrimaryKey(db, "w", "id", 1, "pk_" + db, false, false, true)), null, null, null, null, null));
    read("constraints", "DB.w.id 0", () -> {
      SQLAllTableConstraints all = client.getAllTableConstraints(new AllTableConstraintsRequest(db, "w", "hive"));
      SQLPrimaryKey key = all.getPrimaryKeys().get(0);
      return key.getTable_db() + "." + key.getTable_name() + "." + key.getColumn_name() + " " + all.getNotNullConstraintsSize();
    });
    if (!server.startsWith("3.")) { // Hive 3 ignores the condition.
      once("alter on a false condition", "MetaException", () -> done(() -> alterIf("0")));
    }
    write("alter on a true condition", () -> alterIf("1"));
    read("conditionally altered table", "DB.w [id, name] 2", () -> show(client.getTable(db, "w")));
  }

  void alterIf(String expected) throws Exception {
    Table changed = client.getTable(db, "w");
    changed.putToParameters("k", "2");
    var condition = new HashMap<>(Map.of("expected_parameter_key", "k", "expected_parameter_value", expected));
    client.alter_table_with_environmentContext(db, "w", changed, new EnvironmentContext(condition));
  }
}
