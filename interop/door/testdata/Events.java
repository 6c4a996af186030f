import java.lang.reflect.Method;
import java.util.Collections;
import java.util.List;
import java.util.TreeSet;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStoreClient;
import org.apache.hadoop.hive.metastore.api.Database;
import org.apache.hadoop.hive.metastore.api.NotificationEvent;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.messaging.EventMessage;
import org.apache.hadoop.hive.metastore.messaging.MessageDeserializer;

/**
 * Reads events as an engine that follows them does: with Hive's client, which insists on consecutive ids, and
 * Hive's parser. For each it prints, with tabs between: the id, the type, the name in the envelope, the name in the
 * body, the names of the objects in the body, and the body itself.
 */
public class Events {
  static final int PAGE = 4;

  // Arguments: METASTORE_URI LAST_SEEN_ID
  public static void main(String[] args) throws Exception {
    var conf = new HiveConf();
    conf.set("hive.metastore.uris", args[0]);
    var client = new HiveMetaStoreClient(conf);
    long current = client.getCurrentNotificationEventId().getEventId();
    for (long seen = Long.parseLong(args[1]); seen < current; ) {
      List<NotificationEvent> page = client.getNextNotification(seen, PAGE, null).getEvents();
      for (NotificationEvent event : page) {
        print(event);
      }
      seen = page.get(page.size() - 1).getEventId();
    }
    System.exit(0);
  }

  static void print(NotificationEvent event) throws Exception {
    String parser = event.getMessageFormat().startsWith("gzip") ? "gzip.DeSerializer" : "JSONMessageDeserializer";
    var deserializer = (MessageDeserializer)
        Class.forName("org.apache.hadoop.hive.metastore.messaging.json." + parser).getConstructor().newInstance();
    EventMessage message = deserializer.getEventMessage(event.getEventType(), event.getMessage());

    var objects = new TreeSet<String>();
    for (String getter : List.of("getDatabaseObject", "getTableObj", "getTableObjBefore", "getTableObjAfter", "getPartitionObjs")) {
      Object value = get(message, getter);
      for (Object object : value instanceof Iterable<?> all ? all : Collections.singleton(value)) {
        if (object instanceof Database d) {
          objects.add(d.getName());
        } else if (object instanceof Table t) {
          objects.add(name(t.getDbName(), t.getTableName()));
        } else if (object instanceof Partition p) {
          objects.add(name(p.getDbName(), p.getTableName()) + p.getValues());
        }
      }
    }
    System.out.println(String.join("\t", "" + event.getEventId(), event.getEventType(), name(event.getDbName(), event.getTableName()),
        name(message.getDB(), get(message, "getTable")), String.join(" ", objects), message.toString().replaceAll("\\s", " ")));
  }

  /** Messages differ by type and by version in what they hold. */
  static Object get(EventMessage message, String getter) throws Exception {
    for (Method method : message.getClass().getMethods()) {
      if (method.getName().equals(getter) && method.getParameterCount() == 0) {
        return method.invoke(message);
      }
    }
    return null;
  }

  static String name(String db, Object table) {
    return table == null ? String.valueOf(db) : db + "." + table;
  }
}
