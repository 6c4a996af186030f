import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStoreClient;
import org.apache.hadoop.hive.metastore.IMetaStoreClient;
import org.apache.hadoop.hive.metastore.TableType;
import org.apache.hadoop.hive.metastore.api.*;
import org.apache.hadoop.hive.ql.exec.SerializationUtilities;
import org.apache.hadoop.hive.ql.plan.ExprNodeColumnDesc;
import org.apache.hadoop.hive.ql.plan.ExprNodeConstantDesc;
import org.apache.hadoop.hive.ql.plan.ExprNodeDesc;
import org.apache.hadoop.hive.ql.plan.ExprNodeGenericFuncDesc;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDFOPEqual;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoFactory;

/**
 * Takes any version of Hive's client through a database's life, and prints "ok STEP" or "wrong STEP: ..." for each
 * step. Each read is made twice, and most both before and after a write, so that a cache shows if it is stale.
 */
public class Tour {
  static final short ALL = -1;
  static final boolean HIVE_4 =
      Arrays.stream(IMetaStoreClient.class.getMethods()).anyMatch(m -> m.getName().equals("getPartitionRequest"));

  String server;
  IMetaStoreClient client;
  String db;
  String folder;

  // Arguments: CLIENT_VERSION SERVER_VERSION FOLDER, then pairs of METASTORE_URI and DATABASE.
  public static void main(String[] args) throws Exception {
    new Tour().take(args);
  }

  void take(String[] args) throws Exception {
    server = args[1];
    for (int i = 3; i < args.length; i += 2) {
      var conf = new HiveConf();
      conf.set("hive.metastore.uris", args[i]);
      client = new HiveMetaStoreClient(conf);
      db = args[i + 1];
      folder = args[2] + "/" + i;

      databases();
      tables();
      partitions();
      // An expression is a serialized Java object, which no other version can read. Hive 3 cannot make one on JDK 17.
      if (server.equals(args[0]) && !server.startsWith("3.")) {
        expressions();
      }
      statistics();
      partitionChanges();
      functions();
      locks();
      removal();
      System.out.println("finished");
    }
    System.exit(0);
  }

  void databases() {
    read("missing database", "NoSuchObjectException", () -> client.getDatabase(db));
    read("no databases", "[]", () -> client.getDatabases(db + "*"));
    var database = new Database(db, "a tour", folder, Map.of("k", "1"));
    write("create database", () -> client.createDatabase(database));
    once("create database again", "AlreadyExistsException", () -> done(() -> client.createDatabase(database)));
    read("database", "DB a tour 1", () -> show(client.getDatabase(db)));
    read("databases by pattern", "[DB]", () -> client.getDatabases(db + "*"));
    read("all databases", "true", () -> client.getAllDatabases().contains(db));
    write("alter database", () -> {
      Database changed = client.getDatabase(db);
      changed.putToParameters("k", "2");
      client.alterDatabase(db, changed);
    });
    read("altered database", "DB a tour 2", () -> show(client.getDatabase(db)));
  }

  void tables() {
    read("missing table", "NoSuchObjectException", () -> client.getTable(db, "t"));
    read("no tables", "[]", () -> client.getAllTables(db));
    write("create table", () -> client.createTable(table("t")));
    once("create table again", "AlreadyExistsException", () -> done(() -> client.createTable(table("t"))));
    write("create partitioned table", () -> client.createTable(partitioned("p")));
    write("create view", () -> {
      Table view = table("v");
      view.setTableType("VIRTUAL_VIEW");
      view.getParameters().remove("EXTERNAL");
      view.setViewOriginalText("select 1");
      view.setViewExpandedText("select 1");
      client.createTable(view);
    });
    read("table", "DB.t [id, name] 1", () -> show(client.getTable(db, "t")));
    read("table in upper case", "DB.t [id, name] 1", () -> show(client.getTable(db.toUpperCase(), "T")));
    read("view text", "null, select 1",
        () -> client.getTable(db, "t").getViewOriginalText() + ", " + client.getTable(db, "v").getViewOriginalText());
    read("table exists", "true false", () -> client.tableExists(db, "t") + " " + client.tableExists(db, "u"));
    read("all tables", "[p, t, v]", () -> sorted(client.getAllTables(db)));
    read("tables by pattern", "[p, t]", () -> sorted(client.getTables(db, "t*|p")));
    read("tables by type", "[v]", () -> client.getTables(db, "*", TableType.VIRTUAL_VIEW));
    read("tables by filter", "[p, t, v]", () -> sorted(client.listTableNamesByFilter(db, "hive_filter_field_owner__ = \"tourist\"", ALL)));
    read("tables by name", "[DB.p [id, name] 1, DB.t [id, name] 1]", () -> sorted(client.getTableObjectsByName(db, List.of("t", "p", "u"))));
    read("table summaries", "[DB.v VIRTUAL_VIEW]", () -> sorted(client.getTableMeta(db, "*", List.of("VIRTUAL_VIEW"))));
    read("fields", "[id, name]", () -> each(client.getFields(db, "p")));
    read("schema", "[id, name, day, kind]", () -> each(client.getSchema(db, "p")));
    read("primary keys", "[]", () -> client.getPrimaryKeys(new PrimaryKeysRequest(db, "t")));

    write("alter table", () -> {
      Table changed = client.getTable(db, "t");
      changed.putToParameters("k", "2");
      changed.getSd().addToCols(new FieldSchema("extra", "int", null));
      client.alter_table(db, "t", changed);
    });
    read("altered table", "DB.t [id, name, extra] 2", () -> show(client.getTable(db, "t")));
    once("alter missing table", "InvalidOperationException", () -> done(() -> client.alter_table(db, "u", table("u"))));
    write("rename table", () -> {
      Table changed = client.getTable(db, "t");
      changed.setTableName("u");
      client.alter_table_with_environmentContext(db, "t", changed, new EnvironmentContext(new HashMap<>()));
    });
    read("old name", "NoSuchObjectException", () -> client.getTable(db, "t"));
    read("new name", "DB.u [id, name, extra] 2", () -> show(client.getTable(db, "u")));
    read("tables after the rename", "[p, u, v]", () -> sorted(client.getAllTables(db)));
  }

  void partitions() {
    read("no partitions", "[]", this::partitionNames);
    read("missing partition", "NoSuchObjectException", () -> client.getPartition(db, "p", List.of("1", "a")));
    once("add partition", "DB.p[1, a]", () -> show(client.add_partition(partition("p", "1", "a"))));
    once("add partition again", "AlreadyExistsException", () -> client.add_partition(partition("p", "1", "a")));
    once("add partitions", "2", () -> client.add_partitions(list(partition("p", "1", "e/f"), partition("p", "2", "a"))));
    once("add partitions if missing", "[DB.p[3, a]]",
        () -> sorted(client.add_partitions(list(partition("p", "2", "a"), partition("p", "3", "a")), true, true)));
    once("append partition", "DB.p[4, a]", () -> show(client.appendPartition(db, "p", List.of("4", "a"))));
    once("append partition by name", "DB.p[5, a]", () -> show(client.appendPartition(db, "p", "day=5/kind=a")));

    String day1 = "[DB.p[1, a], DB.p[1, e/f]]";
    List<String> one = List.of("1", ""), groups = List.of("tourists");
    read("partition names", "[day=1/kind=a, day=1/kind=e%2Ff, day=2/kind=a, day=3/kind=a, day=4/kind=a, day=5/kind=a]", this::partitionNames);
    read("first partition name", "[day=1/kind=a]", () -> client.listPartitionNames(db, "p", (short) 1));
    read("partition names by values", "[day=1/kind=a, day=1/kind=e%2Ff]", () -> sorted(client.listPartitionNames(db, "p", one, ALL)));
    read("partition", "DB.p[1, e/f]", () -> show(client.getPartition(db, "p", List.of("1", "e/f"))));
    read("partition by name", "DB.p[1, e/f]", () -> show(client.getPartition(db, "p", "day=1/kind=e%2Ff")));
    read("partition for a user", "DB.p[1, a]", () -> show(client.getPartitionWithAuthInfo(db, "p", List.of("1", "a"), "tourist", groups)));
    read("all partitions", "6", () -> client.listPartitions(db, "p", ALL).size());
    read("two partitions", "2", () -> client.listPartitions(db, "p", (short) 2).size());
    read("all partitions for a user", "6", () -> client.listPartitionsWithAuthInfo(db, "p", ALL, "tourist", groups).size());
    read("partitions by values", day1, () -> sorted(client.listPartitions(db, "p", one, ALL)));
    read("partitions by values for a user", day1, () -> sorted(client.listPartitionsWithAuthInfo(db, "p", one, ALL, "tourist", groups)));
    read("partitions by names", "[DB.p[1, a], DB.p[2, a]]",
        () -> sorted(client.getPartitionsByNames(db, "p", List.of("day=1/kind=a", "day=2/kind=a", "day=9/kind=a"))));
    read("partitions by filter", day1, () -> sorted(client.listPartitionsByFilter(db, "p", "day = \"1\"", ALL)));
    read("count by filter", "2", () -> client.getNumPartitionsByFilter(db, "p", "day = \"1\""));
    read("partition specs by filter", "2", () -> client.listPartitionSpecsByFilter(db, "p", "day = \"1\"", ALL).size());
    read("values of a name", "[1, e/f]", () -> client.partitionNameToVals("day=1/kind=e%2Ff"));
  }

  void expressions() {
    read("partitions by expression", "[DB.p[1, a], DB.p[1, e/f]]", () -> {
      List<Partition> found = new ArrayList<>();
      client.listPartitionsByExpr(db, "p", dayIs("1"), null, ALL, found);
      return sorted(found);
    });
  }

  void statistics() {
    List<String> id = List.of("id"), names = List.of("day=1/kind=a", "day=2/kind=a");
    Callable<Object> ofTable = () -> each((List<?>) withEngine("getTableColumnStatistics", db, "u", id));
    Callable<Object> ofPartitions = () -> {
      var shown = new TreeMap<Object, Object>();
      ((Map<?, ?>) withEngine("getPartitionColumnStatistics", db, "p", names, id)).forEach((name, all) -> shown.put(name, each((List<?>) all)));
      return shown;
    };
    read("no table statistics", "[]", ofTable);
    write("table statistics", () -> client.updateTableColumnStatistics(highest(7, "u", null)));
    read("table statistics", "[id<=7]", ofTable);
    write("set table statistics", () -> client.setPartitionColumnStatistics(request(highest(8, "u", null))));
    read("new table statistics", "[id<=8]", ofTable);
    write("delete table statistics", () -> withEngine("deleteTableColumnStatistics", db, "u", "id"));
    read("deleted table statistics", "[]", ofTable);

    read("no partition statistics", "{}", ofPartitions);
    write("partition statistics", () -> client.updatePartitionColumnStatistics(highest(3, "p", names.get(0))));
    read("partition statistics", "{day=1/kind=a=[id<=3]}", ofPartitions);
    write("set partition statistics",
        () -> client.setPartitionColumnStatistics(request(highest(4, "p", names.get(0)), highest(5, "p", names.get(1)))));
    read("new partition statistics", "{day=1/kind=a=[id<=4], day=2/kind=a=[id<=5]}", ofPartitions);
    read("aggregate statistics", "[id<=5]", () -> each(((AggrStats) withEngine("getAggrColStatsFor", db, "p", id, names)).getColStats()));
    write("delete partition statistics", () -> withEngine("deletePartitionColumnStatistics", db, "p", names.get(0), "id"));
    read("deleted partition statistics", "{day=2/kind=a=[id<=5]}", ofPartitions);
  }

  void partitionChanges() {
    Callable<Object> marks = () -> sorted(
        client.listPartitions(db, "p", List.of("1", ""), ALL).stream().map(p -> p.getParameters().get("k")).toList());
    read("partition parameters", "[1, 1]", marks);
    write("alter partition", () -> client.alter_partition(db, "p", marked("2", "1", "a")));
    read("altered partition", "[1, 2]", marks);
    write("alter partitions", () -> client.alter_partitions(db, "p", list(marked("3", "1", "a"), marked("4", "1", "e/f"))));
    read("altered partitions", "[3, 4]", marks);
    write("rename partition", () -> {
      Partition changed = client.getPartition(db, "p", List.of("3", "a"));
      changed.setValues(List.of("3", "b"));
      client.renamePartition(db, "p", List.of("3", "a"), changed);
    });
    write("drop partition", () -> client.dropPartition(db, "p", List.of("1", "e/f"), true));
    write("drop partition by name", () -> client.dropPartition(db, "p", "day=4/kind=a", true));
    once("drop missing partition", "NoSuchObjectException", () -> client.dropPartition(db, "p", List.of("9", "a"), true));

    write("create another partitioned table", () -> client.createTable(partitioned("q")));
    read("no partitions to begin with", "[]", () -> client.listPartitionNames(db, "q", ALL));
    once("exchange partition", "[DB.q[5, a]]", () -> sorted(client.exchange_partitions(Map.of("day", "5", "kind", "a"), db, "p", db, "q")));
    read("exchanged partition", "[day=5/kind=a]", () -> client.listPartitionNames(db, "q", ALL));
    read("remaining partitions", "[day=1/kind=a, day=2/kind=a, day=3/kind=b]", this::partitionNames);

    Callable<Object> columns = () -> each(client.getPartition(db, "p", List.of("1", "a")).getSd().getCols());
    read("partition columns", "[id, name]", columns);
    write("cascade a column", () -> {
      Table changed = client.getTable(db, "p");
      changed.getSd().addToCols(new FieldSchema("extra", "int", null));
      client.alter_table_with_environmentContext(db, "p", changed, new EnvironmentContext(new HashMap<>(Map.of("CASCADE", "true"))));
    });
    read("cascaded column", "[id, name, extra]", columns);
  }

  void functions() {
    Callable<Object> all = () -> {
      List<Function> functions = client.getAllFunctions().getFunctions();
      return functions == null ? List.of() : sorted(functions.stream().filter(f -> f.getDbName().equals(db)).toList());
    };
    read("no functions", "[]", () -> client.getFunctions(db, "*"));
    read("no functions at all", "[]", all);
    write("create function", () -> client.createFunction(function("First")));
    read("function", "DB.f First", () -> show(client.getFunction(db, "f")));
    read("functions", "[f]", () -> client.getFunctions(db, "*"));
    read("all functions", "[DB.f First]", all);
    write("alter function", () -> client.alterFunction(db, "f", function("Second")));
    read("altered function", "DB.f Second", () -> show(client.getFunction(db, "f")));
    write("drop function", () -> client.dropFunction(db, "f"));
    read("dropped function", "[]", () -> client.getFunctions(db, "*"));
  }

  void locks() {
    var component = new LockComponent(LockType.EXCLUSIVE, LockLevel.TABLE, db);
    component.setTablename("u");
    component.setOperationType(DataOperationType.NO_TXN);
    var request = new LockRequest(list(component), "tourist", "localhost");
    var mine = new ShowLocksRequest();
    mine.setDbname(db);
    List<LockResponse> locks = new ArrayList<>();
    for (String state : List.of("ACQUIRED", "WAITING")) {
      once("lock", state, () -> {
        locks.add(0, client.lock(request));
        return locks.get(0).getState();
      });
    }
    read("locks", "[DB.u ACQUIRED, DB.u WAITING]", () -> sorted(client.showLocks(mine).getLocks()));
    write("heartbeat", () -> client.heartbeat(0, locks.get(1).getLockid()));
    write("unlock", () -> client.unlock(locks.get(1).getLockid()));
    once("check lock", "ACQUIRED", () -> client.checkLock(locks.get(0).getLockid()).getState());
    write("unlock the second", () -> client.unlock(locks.get(0).getLockid()));
    once("heartbeat too late", "NoSuchLockException", () -> done(() -> client.heartbeat(0, locks.get(0).getLockid())));
    read("no locks", "0", () -> client.showLocks(mine).getLocksSize());
  }

  void removal() {
    write("drop table", () -> client.dropTable(db, "u"));
    read("dropped table", "NoSuchObjectException", () -> client.getTable(db, "u"));
    once("drop missing table", "NoSuchObjectException", () -> done(() -> client.dropTable(db, "u", true, false)));
    once("drop database in use", "InvalidOperationException", () -> done(() -> client.dropDatabase(db, true, false, false)));
    write("drop database", () -> client.dropDatabase(db, true, false, true));
    read("dropped database", "NoSuchObjectException", () -> client.getDatabase(db));
    read("its table", "NoSuchObjectException", () -> client.getTable(db, "p"));
    read("no databases again", "[]", () -> client.getDatabases(db + "*"));
  }

  interface Action {
    void run() throws Exception;
  }

  static String done(Action action) throws Exception {
    action.run();
    return "done";
  }

  void write(String step, Action action) {
    once(step, "done", () -> done(action));
  }

  void read(String step, String want, Callable<Object> call) {
    once(step, want, call);
    once(step + ", again", want, call);
  }

  /** The wanted text is the answer, with DB for the database's name, or the class of an exception. */
  void once(String step, String want, Callable<Object> call) {
    String got, detail = "";
    try {
      got = String.valueOf(call.call());
    } catch (Exception e) {
      Throwable cause = e instanceof InvocationTargetException ? e.getCause() : e;
      got = cause.getClass().getSimpleName();
      detail = String.valueOf(cause.getMessage()).replaceAll("\\s+", " ");
    }
    boolean right = got.equals(want.replace("DB", db));
    System.out.println(right ? "ok " + step : "wrong %s in %s: want %s, got %s %s".formatted(step, db, want, got, detail));
  }

  /** Calls a method to which Hive 4 added a last parameter, the engine whose statistics are meant. */
  Object withEngine(String name, Object... given) throws Exception {
    List<Object> args = new ArrayList<>(List.of(given));
    if (HIVE_4) {
      args.add("hive");
    }
    Class<?>[] types = args.stream().map(arg -> arg instanceof List ? List.class : String.class).toArray(Class[]::new);
    Method method = IMetaStoreClient.class.getMethod(name, types);
    return method.invoke(client, args.toArray());
  }

  static <T> T ofHive(T statistics) throws Exception {
    if (HIVE_4) {
      statistics.getClass().getMethod("setEngine", String.class).invoke(statistics, "hive");
    }
    return statistics;
  }

  static SetPartitionsStatsRequest request(ColumnStatistics... statistics) throws Exception {
    return ofHive(new SetPartitionsStatsRequest(list(statistics)));
  }

  ColumnStatistics highest(long id, String table, String partition) throws Exception {
    var about = new ColumnStatisticsDesc(partition == null, db, table);
    about.setPartName(partition);
    var data = new LongColumnStatsData(0, 1);
    data.setLowValue(0);
    data.setHighValue(id);
    return ofHive(new ColumnStatistics(about, list(new ColumnStatisticsObj("id", "bigint", ColumnStatisticsData.longStats(data)))));
  }

  Table table(String name) {
    var table = new Table();
    table.setDbName(db);
    table.setTableName(name);
    table.setOwner("tourist");
    table.setTableType("EXTERNAL_TABLE");
    table.setParameters(new HashMap<>(Map.of("EXTERNAL", "TRUE", "k", "1")));
    table.setPartitionKeys(list());
    table.setSd(storage());
    return table;
  }

  Table partitioned(String name) {
    Table table = table(name);
    table.setTableType("MANAGED_TABLE");
    table.getParameters().remove("EXTERNAL");
    table.setPartitionKeys(list(new FieldSchema("day", "string", null), new FieldSchema("kind", "string", null)));
    return table;
  }

  static StorageDescriptor storage() {
    var storage = new StorageDescriptor();
    storage.setCols(list(new FieldSchema("id", "bigint", null), new FieldSchema("name", "string", null)));
    storage.setInputFormat("org.apache.hadoop.mapred.TextInputFormat");
    storage.setOutputFormat("org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat");
    storage.setSerdeInfo(new SerDeInfo(null, "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe", new HashMap<>()));
    return storage;
  }

  Partition partition(String table, String... values) {
    return new Partition(list(values), db, table, 0, 0, storage(), new HashMap<>(Map.of("k", "1")));
  }

  Partition marked(String mark, String... values) throws Exception {
    Partition partition = client.getPartition(db, "p", List.of(values));
    partition.putToParameters("k", mark);
    return partition;
  }

  Object partitionNames() throws Exception {
    return sorted(client.listPartitionNames(db, "p", ALL));
  }

  Function function(String className) {
    return new Function("f", db, className, "tourist", PrincipalType.USER, 0, FunctionType.JAVA, list());
  }

  static byte[] dayIs(String day) throws Exception {
    List<ExprNodeDesc> sides = list(new ExprNodeColumnDesc(TypeInfoFactory.stringTypeInfo, "day", null, true), new ExprNodeConstantDesc(day));
    var expression = new ExprNodeGenericFuncDesc(TypeInfoFactory.booleanTypeInfo, new GenericUDFOPEqual(), sides);
    Method serialize = HIVE_4
        ? SerializationUtilities.class.getMethod("serializeObjectWithTypeInformation", java.io.Serializable.class)
        : SerializationUtilities.class.getMethod("serializeExpressionToKryo", ExprNodeGenericFuncDesc.class);
    return (byte[]) serialize.invoke(null, expression);
  }

  @SafeVarargs
  static <T> List<T> list(T... items) {
    return new ArrayList<>(List.of(items));
  }

  static List<String> each(Collection<?> items) {
    return items.stream().map(Tour::show).toList();
  }

  static List<String> sorted(Collection<?> items) {
    return each(items).stream().sorted().toList();
  }

  static String show(Object item) {
    if (item instanceof Database d) {
      return d.getName() + " " + d.getDescription() + " " + d.getParameters().get("k");
    } else if (item instanceof Table t) {
      return t.getDbName() + "." + t.getTableName() + " " + each(t.getSd().getCols()) + " " + t.getParameters().get("k");
    } else if (item instanceof TableMeta t) {
      return t.getDbName() + "." + t.getTableName() + " " + t.getTableType();
    } else if (item instanceof FieldSchema f) {
      return f.getName();
    } else if (item instanceof Partition p) {
      return p.getDbName() + "." + p.getTableName() + p.getValues();
    } else if (item instanceof ColumnStatisticsObj s) {
      return s.getColName() + "<=" + s.getStatsData().getLongStats().getHighValue();
    } else if (item instanceof Function f) {
      return f.getDbName() + "." + f.getFunctionName() + " " + f.getClassName();
    } else if (item instanceof ShowLocksResponseElement l) {
      return l.getDbname() + "." + l.getTablename() + " " + l.getState();
    }
    return String.valueOf(item);
  }
}
