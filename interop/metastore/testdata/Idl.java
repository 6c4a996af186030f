import java.lang.reflect.Method;
import java.util.Map;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore;
import org.apache.thrift.TFieldIdEnum;
import org.apache.thrift.meta_data.FieldMetaData;
import org.apache.thrift.meta_data.FieldValueMetaData;
import org.apache.thrift.meta_data.ListMetaData;
import org.apache.thrift.meta_data.StructMetaData;
import org.apache.thrift.protocol.TType;

/** Prints each string that a call or reply can hold, and each exception, as: method args|result path name. */
public class Idl {
  public static void main(String[] args) throws Exception {
    for (Method method : ThriftHiveMetastore.Iface.class.getDeclaredMethods()) {
      System.out.println(method.getName() + " exists - -");
      for (String side : new String[] {"args", "result"}) {
        walk(method.getName() + " " + side + " ", Class.forName(ThriftHiveMetastore.class.getName() + "$" + method.getName() + "_" + side));
      }
    }
  }

  @SuppressWarnings("unchecked")
  static void walk(String prefix, Class<?> struct) throws Exception {
    for (var field : ((Map<TFieldIdEnum, FieldMetaData>) struct.getField("metaDataMap").get(null)).entrySet()) {
      String path = prefix + field.getKey().getThriftFieldId(), name = field.getValue().fieldName;
      FieldValueMetaData type = field.getValue().valueMetaData;
      while (type instanceof ListMetaData list) {
        type = list.elemMetaData;
      }
      if (prefix.endsWith("result ") && !name.equals("success")) {
        System.out.println(path + " " + struct.getDeclaredField(name).getType().getSimpleName());
      } else if (type.type == TType.STRING) {
        System.out.println(path + " " + struct.getSimpleName() + "." + name);
      } else if (type.type == TType.STRUCT && path.chars().filter(c -> c == '.').count() < 5) { // a table can hold tables
        walk(path + ".", type instanceof StructMetaData s ? s.structClass
            : Class.forName(ThriftHiveMetastore.class.getPackageName() + "." + type.getTypedefName()));
      }
    }
  }
}
