import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.security.PrivilegedExceptionAction;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStoreClient;
import org.apache.hadoop.hive.metastore.IMetaStoreClient;
import org.apache.hadoop.hive.metastore.api.Database;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.Token;

/** Has Hive's client do what each line of input says, and answers each with a line: "ok RESULT" or "error TEXT". */
public class Door {
  static IMetaStoreClient client;

  // Argument: the principal of the door.
  public static void main(String[] args) throws Exception {
    var conf = new Configuration();
    conf.set("hadoop.security.authentication", "kerberos");
    UserGroupInformation.setConfiguration(conf);
    var lines = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = lines.readLine()) != null; ) {
      try {
        System.out.println("ok " + run(args[0], line.split("\t", -1)));
      } catch (Exception e) {
        System.out.println(("error " + e + " " + e.getCause()).replace('\n', ' '));
      }
    }
    System.exit(0);
  }

  static Object run(String service, String[] words) throws Exception {
    switch (words[0]) {
      case "ticket" -> connect(
          UserGroupInformation.loginUserFromKeytabAndReturnUGI(words[3], words[4]), service, words[1], words[2]);
      case "token" -> {
        var token = new Token<>();
        token.decodeFromUrlString(words[3]);
        var job = UserGroupInformation.createRemoteUser("job");
        job.addToken(token);
        connect(job, service, words[1], words[2]);
      }
      case "plain" -> connect(UserGroupInformation.createRemoteUser("alice"), "", words[1], "authentication");
      case "issue" -> {
        return client.getDelegationToken(words[1], words[2]);
      }
      case "renew" -> {
        return client.renewDelegationToken(words[1]);
      }
      case "cancel" -> client.cancelDelegationToken(words[1]);
      case "create" -> client.createDatabase(new Database(words[1], "", words[2], Map.of()));
      case "databases" -> {
        return client.getAllDatabases();
      }
      case "tables" -> {
        return client.getTables(words[1], words[2]);
      }
      case "keys" -> client.getMasterKeys();
      default -> throw new IllegalArgumentException(words[0]);
    }
    return "";
  }

  static void connect(UserGroupInformation user, String service, String uri, String protection) throws Exception {
    if (client != null) {
      client.close();
      client = null;
    }
    var conf = new HiveConf();
    conf.set("hive.metastore.uris", uri);
    conf.set("hive.metastore.sasl.enabled", String.valueOf(!service.isEmpty()));
    conf.set("hive.metastore.kerberos.principal", service);
    conf.set("hive.metastore.connect.retries", "1");
    conf.set("hive.metastore.client.connect.retry.delay", "0s");
    conf.set("hadoop.security.authentication", "kerberos");
    conf.set("hadoop.rpc.protection", protection);
    client = user.doAs((PrivilegedExceptionAction<IMetaStoreClient>) () -> new HiveMetaStoreClient(conf));
  }
}
