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
            .config("spark.sql.extensions", "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions");
    for (String name : session.catalogs) {
      String catalog = "spark.sql.catalog." + name;
      builder
          .config(catalog, "org.apache.iceberg.spark.SparkCatalog")
          .config(catalog + ".type", session.isMetastore(name) ? "hive" : "rest")
          .config(catalog + ".uri", session.url(name))
          .config(catalog + ".cache-enabled", false);
      if (session.isMetastore(name)) {
        String scratch = System.getProperty("java.io.tmpdir");
        builder
            .enableHiveSupport()
            .config("spark.hadoop.hive.metastore.uris", session.url(name))
            .config("spark.hadoop.hive.exec.scratchdir", scratch + "/hive");
      } else {
        builder.config(catalog + ".warehouse", name);
      }
      session.settings.forEach((key, value) -> builder.config(key.startsWith("spark.") ? key : catalog + "." + key, value));
    }
    SparkSession spark = builder.getOrCreate();
    session.serve(
        sql -> {
          for (Row row : spark.sql(sql).collectAsList()) {
            session.row(row.size(), row::get);
          }
        });
  }
}
