import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CyclicBarrier;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.avro.Avro;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.avro.DataWriter;
import org.apache.iceberg.data.avro.PlannedDataReader;

/** Appends to one table through HiveCatalog and through a REST catalog at once, then counts its rows through each. */
public class Race {
  // Arguments: METASTORE_URI REST_URL DATABASE TABLE ROUNDS ROWS_PER_FILE. The table has one column, a long.
  public static void main(String[] args) throws Exception {
    Thread.setDefaultUncaughtExceptionHandler((thread, e) -> {
      e.printStackTrace();
      System.exit(1);
    });
    var id = TableIdentifier.of(args[2], args[3]);
    int rounds = Integer.parseInt(args[4]);
    int rows = Integer.parseInt(args[5]);
    Table hive = load("hive", args[0], id);
    Table rest = load("rest", args[1], id);

    var together = new CyclicBarrier(2);
    var other = new Thread(() -> append(rest, (long) rounds * rows, rounds, rows, together));
    other.start();
    append(hive, 0, rounds, rows, together);
    other.join();

    count("hive", hive);
    count("rest", rest);
    System.exit(0);
  }

  static Table load(String type, String uri, TableIdentifier id) {
    var properties = Map.of("type", type, "uri", uri, "io-impl", "org.apache.iceberg.hadoop.HadoopFileIO");
    return CatalogUtil.buildIcebergCatalog(type, properties, new Configuration()).loadTable(id);
  }

  static void append(Table table, long firstRow, int rounds, int rows, CyclicBarrier together) {
    try {
      for (int round = 0; round < rounds; round++) {
        AppendFiles append = table.newFastAppend().appendFile(write(table, firstRow + (long) round * rows, rows));
        append.apply(); // Writes the manifest now, so that both commits set out together.
        together.await();
        append.commit();
      }
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }

  static DataFile write(Table table, long firstRow, int rows) throws IOException {
    var file = table.io().newOutputFile(table.locationProvider().newDataLocation(firstRow + ".avro"));
    org.apache.iceberg.io.DataWriter<Record> writer =
        Avro.writeData(file).forTable(table).createWriterFunc(DataWriter::create).build();
    try (writer) {
      for (long row = firstRow; row < firstRow + rows; row++) {
        writer.write(GenericRecord.create(table.schema()).copy("id", row));
      }
    }
    return writer.toDataFile();
  }

  static void count(String name, Table table) throws IOException {
    table.refresh();
    List<Object> ids = new ArrayList<>();
    try (var tasks = table.newScan().planFiles()) {
      for (var task : tasks) {
        var file = table.io().newInputFile(task.file().location());
        try (var records = Avro.read(file).project(table.schema()).createResolvingReader(PlannedDataReader::create).<Record>build()) {
          records.forEach(record -> ids.add(record.getField("id")));
        }
      }
    }
    System.out.printf("%s: %d rows, %d distinct%n", name, ids.size(), new HashSet<>(ids).size());
  }
}
