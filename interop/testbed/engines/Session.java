import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/** The arguments and the line protocol that README.md describes. */
final class Session {
  interface Engine {
    void execute(String sql) throws Exception;
  }

  // Trino redirects System.out and System.err into its log.
  private final PrintStream out = open(FileDescriptor.out);
  private final PrintStream err = open(FileDescriptor.err);

  private final List<String> urls;
  final List<String> catalogs;
  final Map<String, String> settings = new LinkedHashMap<>();

  Session(String[] args) {
    System.setOut(err);
    // An engine's own threads would keep the process alive after a failed start.
    Thread.currentThread()
        .setUncaughtExceptionHandler(
            (thread, e) -> {
              e.printStackTrace(err);
              System.exit(1);
            });
    urls = List.of(args[0].split(","));
    catalogs = List.of(args[1].split(","));
    for (int i = 2; i < args.length; i++) {
      String[] pair = args[i].split("=", 2);
      settings.put(pair[0], pair[1]);
    }
  }

  String url(String catalog) {
    return urls.get(urls.size() == 1 ? 0 : catalogs.indexOf(catalog));
  }

  boolean isMetastore(String catalog) {
    return url(catalog).startsWith("thrift://");
  }

  /** Answers statements until standard input ends, then ends the process. */
  void serve(Engine engine) throws Exception {
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String sql; (sql = in.readLine()) != null; ) {
      try {
        engine.execute(sql);
        out.println("ok");
      } catch (Exception e) {
        e.printStackTrace(err);
        var message = new StringBuilder();
        for (Throwable cause = e; cause != null; cause = cause.getCause()) {
          message.append(cause).append(" ");
        }
        out.println("error\t" + message.toString().replaceAll("\\s+", " "));
      }
    }
    System.exit(0);
  }

  void row(int width, IntFunction<Object> field) {
    var line = new StringBuilder("row");
    for (int i = 0; i < width; i++) {
      Object value = field.apply(i);
      line.append('\t').append(value == null ? "NULL" : value.toString().replaceAll("[\\t\\n]", " "));
    }
    out.println(line);
  }

  private static PrintStream open(FileDescriptor descriptor) {
    return new PrintStream(new FileOutputStream(descriptor), true, StandardCharsets.UTF_8);
  }
}
