import io.airlift.log.Level;
import io.airlift.log.Logging;
import io.trino.plugin.hive.HivePlugin;
import io.trino.plugin.iceberg.IcebergPlugin;
import io.trino.spi.type.TimeZoneKey;
import io.trino.testing.StandaloneQueryRunner;
import io.trino.testing.TestingSession;
import java.util.HashMap;

public class Trino {
  public static void main(String[] args) throws Exception {
    var session = new Session(args);
    String level = System.getenv().getOrDefault("LOG_LEVEL", "warn");
    Logging.initialize().setRootLevel(Level.valueOf(level.toUpperCase()));
    var trino =
        new StandaloneQueryRunner(
            TestingSession.testSessionBuilder()
                .setCatalog(session.catalogs.get(0))
                .setTimeZoneKey(TimeZoneKey.UTC_KEY)
                .build());
    trino.installPlugin(new IcebergPlugin());
    trino.installPlugin(new HivePlugin());
    for (String name : session.catalogs) {
      var catalog = new HashMap<String, String>();
      if (session.isMetastore(name)) {
        catalog.put("hive.metastore.uri", session.url(name));
        // Trino's own local file system lists files under another scheme than the metastore's "file:".
        catalog.put("fs.hadoop.enabled", "true");
      } else {
        catalog.put("iceberg.catalog.type", "rest");
        catalog.put("iceberg.rest-catalog.uri", session.url(name));
        catalog.put("iceberg.rest-catalog.warehouse", name);
        catalog.put("fs.local.enabled", "true");
        catalog.put("local.location", "/");
      }
      catalog.putAll(session.settings);
      trino.createCatalog(name, session.isMetastore(name) ? "hive" : "iceberg", catalog);
    }
    session.serve(
        sql -> {
          var result = trino.execute(sql);
          if (result.getUpdateType().isEmpty()) {
            result.forEach(row -> session.row(row.getFieldCount(), row::getField));
          }
        });
  }
}
