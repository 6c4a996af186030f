import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.ResultKind;
import org.apache.flink.table.api.TableEnvironment;

public class Flink {
  public static void main(String[] args) throws Exception {
    var session = new Session(args);
    var flink =
        Configuration.fromMap(
            Map.of(
                "execution.runtime-mode", "batch",
                "parallelism.default", "1",
                "classloader.check-leaked-classloader", "false",
                "jobmanager.bind-host", "127.0.0.1",
                "jobmanager.rpc.address", "127.0.0.1",
                "taskmanager.bind-host", "127.0.0.1",
                "taskmanager.host", "127.0.0.1",
                "rest.address", "127.0.0.1",
                "rest.bind-address", "127.0.0.1",
                "rest.bind-port", "0"));
    var tables = TableEnvironment.create(flink);
    for (String statement : session.settings.strip().split(";(\n|$)")) {
      tables.executeSql(statement);
    }
    session.serve(
        sql -> {
          var result = tables.executeSql(sql);
          if (result.getResultKind() == ResultKind.SUCCESS) {
            return;
          }
          if (sql.matches("(?i)\\s*(insert|execute|create|replace)\\b.*")) {
            result.await();
            return;
          }
          try (var rows = result.collect()) {
            rows.forEachRemaining(row -> session.row(row.getArity(), row::getField));
          }
        });
  }
}
