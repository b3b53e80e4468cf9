! Lets a program ask what ompd-core's checks have found. It need not be linked with the recorder.
module ompd_record
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: ompd_record_issues

  interface
    type(c_funptr) function dlsym(handle, name) bind(c)
      import
      type(c_ptr), value :: handle
      character(kind=c_char) :: name(*)
    end function
  end interface

  abstract interface
    integer(c_int) function counter() bind(c)
      import
    end function
  end interface

contains

  ! The number of issues so far; -1 if checks are off or the recorder is not loaded.
  integer function ompd_record_issues()
    type(c_funptr) :: found
    procedure(counter), pointer :: issues

    ompd_record_issues = -1
    found = dlsym(c_null_ptr, "ompd_record_issues"//c_null_char)
    if (.not. c_associated(found)) return
    call c_f_procpointer(found, issues)
    ompd_record_issues = issues()
  end function
end module
