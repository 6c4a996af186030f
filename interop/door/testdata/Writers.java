import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStoreClient;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.avro.Avro;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.avro.DataWriter;
import org.apache.iceberg.data.avro.PlannedDataReader;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.types.Types;

/**
 * Many writers in one JVM, which a test drives over HTTP. A request is "VERB URI DATABASE.TABLE [ARGUMENT...]", where
 * a thrift:// URI means HiveCatalog and any other a REST catalog. A failure is a 500 with the chain of causes.
 */
public class Writers {
  static final Schema SCHEMA = new Schema(Types.NestedField.required(1, "name", Types.StringType.get()));
  static final Map<String, Catalog> catalogs = new ConcurrentHashMap<>();
  static final Map<TableIdentifier, org.apache.hadoop.hive.metastore.api.Table> remembered = new ConcurrentHashMap<>();

  // Argument: PORT
  public static void main(String[] args) throws IOException {
    var server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])), 0);
    server.setExecutor(Executors.newCachedThreadPool());
    server.createContext("/", Writers::serve);
    server.start();
  }

  static void serve(HttpExchange exchange) throws IOException {
    var words = List.of(new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.UTF_8).split(" "));
    var answer = new StringBuilder();
    int status = 200;
    try {
      answer.append(run(words.get(0), words.get(1), TableIdentifier.parse(words.get(2)), words.subList(3, words.size())));
    } catch (Throwable e) {
      status = 500;
      for (Throwable cause = e; cause != null; cause = cause.getCause()) {
        answer.append(cause).append("\n");
      }
    }
    exchange.sendResponseHeaders(status, 0);
    try (var body = exchange.getResponseBody()) {
      body.write(answer.toString().getBytes(StandardCharsets.UTF_8));
    }
  }

  static String run(String verb, String uri, TableIdentifier id, List<String> args) throws Exception {
    switch (verb) {
      case "create" -> create(uri, id, args);
      case "append" -> append(catalog(uri).loadTable(id), args.get(0));
      case "read" -> {
        return read(catalog(uri).loadTable(id));
      }
      case "remember", "write-back" -> useHiveClient(verb, uri, id, args);
      default -> throw new IllegalArgumentException(verb);
    }
    return "";
  }

  static Catalog catalog(String uri) {
    return catalogs.computeIfAbsent(uri, unused -> {
      var conf = new Configuration();
      conf.set("iceberg.hive.lock-check-max-wait-ms", "100");
      conf.set("iceberg.hive.lock-timeout-ms", "60000");
      conf.set("iceberg.hive.lock-creation-min-wait-ms", "100");
      String type = uri.startsWith("thrift://") ? "hive" : "rest";
      var properties = Map.of("type", type, "uri", uri, "clients", "8", "io-impl", "org.apache.iceberg.hadoop.HadoopFileIO");
      return CatalogUtil.buildIcebergCatalog(type, properties, conf);
    });
  }

  static void create(String uri, TableIdentifier id, List<String> settings) {
    var properties = new HashMap<>(Map.of(
        "commit.retry.num-retries", "100", "commit.retry.min-wait-ms", "5", "commit.retry.max-wait-ms", "200",
        "commit.status-check.num-retries", "1", "commit.status-check.min-wait-ms", "100"));
    settings.forEach(setting -> properties.put(setting.split("=")[0], setting.split("=")[1]));
    catalog(uri).buildTable(id, SCHEMA).withProperties(properties).create();
  }

  /** Appends one row and, as an engine does, deletes its file if the commit is known to have failed. */
  static void append(Table table, String name) throws IOException {
    var file = table.io().newOutputFile(table.locationProvider().newDataLocation(UUID.randomUUID() + ".avro"));
    org.apache.iceberg.io.DataWriter<Record> writer = Avro.writeData(file).forTable(table).createWriterFunc(DataWriter::create).build();
    try (writer) {
      writer.write(GenericRecord.create(SCHEMA).copy("name", name));
    }
    DataFile data = writer.toDataFile();
    try {
      table.newFastAppend().appendFile(data).commit();
    } catch (RuntimeException e) {
      if (!(e instanceof CommitStateUnknownException)) {
        table.io().deleteFile(data.location());
      }
      throw e;
    }
  }

  /** Returns the property "creator" and then the rows, sorted. It fails if a file of any version is missing. */
  static String read(Table table) throws IOException {
    ((HasTableOperations) table).operations().current().previousFiles().forEach(past -> table.io().newInputFile(past.file()).getLength());
    List<String> names = new ArrayList<>();
    try (var tasks = table.newScan().planFiles()) {
      for (var task : tasks) {
        var file = table.io().newInputFile(task.file().location());
        try (var records = Avro.read(file).project(SCHEMA).createResolvingReader(PlannedDataReader::create).<Record>build()) {
          records.forEach(record -> names.add(record.getField("name").toString()));
        }
      }
    }
    names.sort(null);
    names.add(0, table.properties().get("creator"));
    return String.join(" ", names);
  }

  /** Acts as a statistics job does: it reads a table with Hive's client, and later writes it back with one more parameter. */
  static void useHiveClient(String verb, String uri, TableIdentifier id, List<String> args) throws Exception {
    var conf = new HiveConf();
    conf.set("hive.metastore.uris", uri);
    var client = new HiveMetaStoreClient(conf);
    try {
      if (verb.equals("remember")) {
        remembered.put(id, client.getTable(id.namespace().level(0), id.name()));
      } else {
        var table = remembered.get(id).deepCopy();
        table.putToParameters(args.get(0), "yes");
        client.alter_table(table.getDbName(), table.getTableName(), table);
      }
    } finally {
      client.close();
    }
  }
}
