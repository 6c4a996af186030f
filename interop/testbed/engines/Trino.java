import io.airlift.log.Level;
import io.airlift.log.Logging;
import io.trino.plugin.iceberg.IcebergPlugin;
import io.trino.spi.type.TimeZoneKey;
import io.trino.testing.StandaloneQueryRunner;
import io.trino.testing.TestingSession;
import java.util.HashMap;
import java.util.Map;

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
    for (String name : session.catalogs) {
      var catalog =
          new HashMap<>(
              Map.of(
                  "iceberg.catalog.type", "rest",
                  "iceberg.rest-catalog.uri", session.url,
                  "iceberg.rest-catalog.warehouse", name,
                  "fs.local.enabled", "true",
                  "local.location", "/"));
      catalog.putAll(session.settings);
      trino.createCatalog(name, "iceberg", catalog);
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
