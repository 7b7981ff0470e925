import java.nio.file.Files;
import java.nio.file.Path;
import javax.tools.ToolProvider;

/** Runs the Java compiler on a made-up class again and again, which gives deep and varied stacks. */
public class Compiles {
    public static void main(String[] args) throws Exception {
        Path source = Path.of(args[0], "Orders.java");
        StringBuilder text = new StringBuilder("import java.util.*; import java.util.stream.*; class Orders {\n");
        for (int i = 0; i < 40; i++)
            text.append("""
                Map<Integer, List<String>> group%d(List<String> names) {
                    for (var name : names) { switch (name) { case "a": return null; default: name += %d; } }
                    return names.stream().filter(name -> !name.isEmpty()).map(String::trim)
                        .collect(Collectors.groupingBy(name -> name.length() + %d));
                }
                """.formatted(i, i, i));
        Files.writeString(source, text + "}\n");
        for (int round = Integer.parseInt(args[1]); round > 0; round--)
            ToolProvider.getSystemJavaCompiler().run(null, null, null, source.toString());
    }
}
