import java.lang.reflect.Array;
import java.lang.reflect.Field;

/** Prints private arrays of the JDK, one a line. Each argument is Class::field. */
public class Tables {
    public static void main(String[] names) throws ReflectiveOperationException {
        for (String name : names) {
            Field field = Class.forName(name.split("::")[0]).getDeclaredField(name.split("::")[1]);
            field.setAccessible(true);
            Object table = field.get(null);
            StringBuilder line = new StringBuilder();
            for (int i = 0; i < Array.getLength(table); i++) {
                line.append(Array.getInt(table, i)).append(' ');
            }
            System.out.println(line);
        }
    }
}
