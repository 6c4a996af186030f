import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.StringReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.function.IntFunction;

/** The arguments and the line protocol that README.md describes. */
final class Session {
  interface Engine {
    void execute(String sql) throws Exception;
  }

  // Trino redirects System.out and System.err into its log.
  private final PrintStream out = open(FileDescriptor.out);
  private final PrintStream err = open(FileDescriptor.err);

  final String settings;

  Session(String[] args) throws IOException {
    System.setOut(err);
    // An engine's own threads would keep the process alive after a failed start.
    Thread.currentThread()
        .setUncaughtExceptionHandler(
            (thread, e) -> {
              e.printStackTrace(err);
              System.exit(1);
            });
    settings = Files.readString(Path.of(args[0]));
  }

  static Map<String, String> properties(String text) throws IOException {
    var parsed = new Properties();
    parsed.load(new StringReader(text));
    var map = new HashMap<String, String>();
    parsed.forEach((key, value) -> map.put((String) key, (String) value));
    return map;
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
