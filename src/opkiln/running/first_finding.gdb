set confirm off
set width 0
set pagination off
set print thread-events off
set debuginfod enabled off
run
python
def show_users_frame():
    frame = gdb.newest_frame()
    while frame:
        file = frame.find_sal().symtab
        if file and file.filename.startswith("/") and not file.filename.startswith("/usr/") and "opkiln/sdk/" not in file.filename:
            return frame.select()
        frame = frame.older()

if not gdb.selected_inferior().pid:
    gdb.execute("quit")
show_users_frame()
print("\nStopped at the first finding. `continue` goes on and prints it.")
gdb.execute("frame")
end
