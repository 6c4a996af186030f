import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStoreClient;
import org.apache.hadoop.hive.metastore.api.Database;

/** Has Hive's client create a database through each route, and prints one line for each: the databases, or the failure. */
public class Ask {
  // Arguments: DATABASE TRUST_STORE PASSWORD, then pairs of METASTORE_URI and whether to use SSL.
  public static void main(String[] args) {
    for (int i = 3; i < args.length; i += 2) {
      var conf = new HiveConf();
      conf.set("hive.metastore.uris", args[i]);
      conf.set("hive.metastore.use.SSL", args[i + 1]);
      conf.set("hive.metastore.truststore.path", args[1]);
      conf.set("hive.metastore.truststore.password", args[2]);
      conf.set("hive.metastore.connect.retries", "1");
      conf.set("hive.metastore.execute.setugi", args[i + 1]); // The client swallows a refusal of that call.
      try {
        var client = new HiveMetaStoreClient(conf);
        var database = new Database();
        database.setName(args[0]);
        client.createDatabase(database);
        System.out.println(client.getDatabases(args[0]));
      } catch (Exception e) {
        System.out.println(e.toString().replace('\n', ' '));
      }
    }
    System.exit(0);
  }
}
