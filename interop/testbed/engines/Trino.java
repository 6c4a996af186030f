import io.airlift.log.Level;
import io.airlift.log.Logging;
import io.trino.plugin.hive.HivePlugin;
import io.trino.plugin.iceberg.IcebergPlugin;
import io.trino.spi.type.TimeZoneKey;
import io.trino.testing.StandaloneQueryRunner;
import io.trino.testing.TestingSession;
import java.util.regex.Pattern;

public class Trino {
  private static final Pattern FILE =
      Pattern.compile("(?ms)^# etc/catalog/(\\S+)\\.properties$(.*?)(?=^# etc/catalog/|\\z)");

  public static void main(String[] args) throws Exception {
    var session = new Session(args);
    String level = System.getenv().getOrDefault("LOG_LEVEL", "warn");
    Logging.initialize().setRootLevel(Level.valueOf(level.toUpperCase()));
    var trino =
        new StandaloneQueryRunner(
            TestingSession.testSessionBuilder().setTimeZoneKey(TimeZoneKey.UTC_KEY).build());
    trino.installPlugin(new IcebergPlugin());
    trino.installPlugin(new HivePlugin());
    for (var file = FILE.matcher(session.settings); file.find(); ) {
      var catalog = Session.properties(file.group(2));
      trino.createCatalog(file.group(1), catalog.remove("connector.name"), catalog);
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
