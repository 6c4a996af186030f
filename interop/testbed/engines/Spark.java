import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

public class Spark {
  public static void main(String[] args) throws Exception {
    var session = new Session(args);
    var builder =
        SparkSession.builder()
            .master("local[2]")
            .config("spark.ui.enabled", false)
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.sql.shuffle.partitions", 2)
            .config("spark.sql.session.timeZone", "UTC")
            .config("spark.hadoop.hive.exec.scratchdir", System.getProperty("java.io.tmpdir") + "/hive");
    Session.properties(session.settings).forEach(builder::config);
    SparkSession spark = builder.getOrCreate();
    session.serve(
        sql -> {
          for (Row row : spark.sql(sql).collectAsList()) {
            session.row(row.size(), row::get);
          }
        });
  }
}
